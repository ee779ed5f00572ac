/* The files and folders that a command's arguments name. Code among them is part of the subject.
 * All else is data, and so part of the work. */
#ifndef BOXGATE_GATE_OPERANDS_H
#define BOXGATE_GATE_OPERANDS_H

#include "gate/scenario.h"

/* Just before the launch: sets the request's digests of data, and adds the paths of the code to
 * `code`. It refuses the scenario if an argument names too much to read. */
void operands_identify(scenario *self, GPtrArray *code);

/* After the launch: data that has been written since then was the program's output. */
void operands_drop_written(const scenario *self);

#endif
