#ifndef PART_IMPORT_GRAPH_SHARING_H
#define PART_IMPORT_GRAPH_SHARING_H

#include "Import/Graph/Node.h"

// Notes which results of `op` share memory with its arguments.
void partRecordViews(PartScope *scope, const PartNode *node, MlirOperation op);

#endif
