/* Which attempts were launched after which. Each names those that were over at its launch, as a
 * commit names its parents. So the order is partial: of two attempts that overlapped, or of which
 * one still lay on a board, neither is after the other. No clock has a say. */
#ifndef BOXGATE_VERDICT_ORDER_H
#define BOXGATE_VERDICT_ORDER_H

#include "records/request.h"

typedef struct launch_order launch_order;

/* `requests` must outlive it. Names of attempts that are not among them count for nothing. */
launch_order *order_new(const GPtrArray *requests);
void order_free(launch_order *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(launch_order, order_free)

/* FALSE if either is not among the order's attempts. */
gboolean launched_after(const launch_order *self, const attempt_request *later,
                        const attempt_request *earlier);

/* The `after` of an attempt that is launched once all of `requests` are over. */
GStrv order_latest(const GPtrArray *requests);

#endif
