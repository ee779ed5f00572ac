#include "records/reasons.h"
