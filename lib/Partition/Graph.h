// Builds the dependence graph of one block, for any dialect.
#ifndef PART_PARTITION_GRAPH_H
#define PART_PARTITION_GRAPH_H

#include "Partition/Program.h"

typedef uint32_t PartIndex;
#define PART_NO_INDEX UINT32_MAX

// An edge leads to a vertex from something that must come before it.
typedef struct PartEdge {
  MlirValue value; // null if it only keeps two side effects in order
  PartIndex from;  // PART_NO_INDEX for a value from outside the block
} PartEdge;

typedef struct PartVertex {
  MlirOperation op;
  PartIndex firstEdge;
  PartRole role;
} PartVertex;

// The vertices are the block's ops in order, with the lists of outer blocks
// that they use. An op stands for all that it holds. The last vertex has no op,
// and uses the values that later blocks use.
typedef struct PartGraph {
  PartArena arena;
  MlirBlock block;
  PART_VECTOR(PartVertex) vertices;
  PART_VECTOR(PartEdge) edges;
  PartPointerMap indices;
  bool usesBeforeDefining; // as a graph region may; some edges are then missing
} PartGraph;

// The caller releases the graph's arena.
PartGraph partGraphCreate(const PartProgram *program, MlirBlock block);

// Builds the graph as it was before outlining: the ops of each partition that
// the block calls replace the call, and casts at its boundary count as copied.
PartGraph partGraphCreateFlat(const PartProgram *program, MlirBlock block);

// Returns PART_NO_INDEX if `op` is null or has no vertex.
static inline PartIndex partVertexOf(const PartGraph *graph, MlirOperation op) {
  return op.ptr
             ? (PartIndex)partPointerMapGet(&graph->indices, op.ptr).index - 1
             : PART_NO_INDEX;
}

static inline PartIndex partEdgesEnd(const PartGraph *graph, PartIndex vertex) {
  return vertex + 1 < graph->vertices.count
             ? graph->vertices.items[vertex + 1].firstEdge
             : (PartIndex)graph->edges.count;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared.
#define PART_FOR_EDGES(edge, graph, vertex)                                    \
  for (const PartEdge *                                                        \
           edge = (graph)->edges.items +                                       \
                  (graph)->vertices.items[vertex].firstEdge,                   \
          *edge##End = (graph)->edges.items + partEdgesEnd(graph, vertex);     \
       edge != edge##End; ++edge)
// NOLINTEND(bugprone-macro-parentheses)

// Returns the vertex, if any, that a PartRoleFollowsProducer vertex unpacks.
static inline PartIndex partProducerOf(const PartGraph *graph,
                                       PartIndex follower) {
  const PartVertex *vertex = &graph->vertices.items[follower];
  return partVertexOf(graph, partDefiningOp(partOperand(vertex->op, 0)));
}

#endif
