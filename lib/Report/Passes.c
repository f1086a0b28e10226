#include "Report/Passes.h"

const PartPassSpec *const partReportPasses[] = {NULL};
