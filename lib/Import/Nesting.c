#include "Import/Nesting.h"

#include "Support/Map.h"

#include <ctype.h>

typedef struct Scanner {
  const char *at, *end;
  size_t brackets, angles, operators;
  PartArena arena;
  PartStringMap aliasDepths;
  MlirStringRef alias; // the one being defined
  size_t aliasDepth;
} Scanner;

static bool isNext(const Scanner *scanner, char wanted) {
  return scanner->at < scanner->end && *scanner->at == wanted;
}

static void skipString(Scanner *scanner) {
  const char *at = scanner->at;
  for (; at < scanner->end && *at != '"' && *at != '\n'; ++at)
    at += *at == '\\' && at + 1 < scanner->end;
  scanner->at = at + (at < scanner->end);
}

static void skipComment(Scanner *scanner) {
  while (scanner->at < scanner->end && !isNext(scanner, '\n') &&
         !isNext(scanner, '\r'))
    ++scanner->at;
}

static void endAlias(Scanner *scanner) {
  if (scanner->alias.length)
    partStringMapAt(&scanner->arena, &scanner->aliasDepths, scanner->alias)
        ->index = scanner->aliasDepth;
  scanner->alias.length = scanner->aliasDepth = 0;
}

// Returns how deep the alias that is used here nests.
static size_t readAlias(Scanner *scanner) {
  MlirStringRef name = mlirStringRefCreate(scanner->at - 1, 1);
  for (; scanner->at < scanner->end &&
         (isalnum((unsigned char)*scanner->at) || isNext(scanner, '_'));
       ++scanner->at)
    ++name.length;
  while (isNext(scanner, ' '))
    ++scanner->at;
  if (!scanner->brackets && !scanner->angles && isNext(scanner, '=')) {
    endAlias(scanner);
    scanner->alias = name;
    return 0;
  }
  return scanner->alias.length
             ? partStringMapGet(&scanner->aliasDepths, name).index
             : 0;
}

// Takes one token, and returns the depth that it reaches.
static size_t advance(Scanner *scanner) {
  char next = *scanner->at++;
  size_t inner = 0;
  if (next == '"') {
    skipString(scanner);
  } else if (next == '/' && isNext(scanner, '/')) {
    skipComment(scanner);
  } else if (next == '(' || next == '[' || next == '{') {
    ++scanner->brackets;
  } else if (next == ')' || next == ']' || next == '}') {
    scanner->brackets -= scanner->brackets > 0;
  } else if (next == '<' && !isNext(scanner, '=')) {
    ++scanner->angles;
  } else if (next == '>' && !isNext(scanner, '=')) {
    scanner->angles -= scanner->angles > 0;
    scanner->operators = 0;
  } else if (next == '-' && isNext(scanner, '>')) {
    ++scanner->at;
  } else if (next == '-' || next == '+' || next == '*') {
    scanner->operators += scanner->angles > 0;
  } else if (next == ',') {
    scanner->operators = 0;
  } else if (next == '#' || next == '!') {
    inner = readAlias(scanner);
  } else if (next == '\n' && !scanner->brackets && !scanner->angles) {
    endAlias(scanner);
  } else {
    return 0;
  }
  return scanner->brackets + scanner->angles + scanner->operators + inner;
}

bool partNestsTooDeep(MlirStringRef text, size_t *outLine, size_t *outColumn) {
  Scanner scanner = {.at = text.data, .end = text.data + text.length};
  size_t depth = 0;
  while (scanner.at < scanner.end && depth <= PartMaxTextNesting) {
    depth = advance(&scanner);
    if (depth > scanner.aliasDepth)
      scanner.aliasDepth = depth;
  }
  partArenaRelease(&scanner.arena);
  if (depth <= PartMaxTextNesting)
    return false;
  *outLine = 1;
  *outColumn = 0;
  for (const char *at = text.data; at < scanner.at; ++at) {
    *outLine += *at == '\n';
    *outColumn = *at == '\n' ? 0 : *outColumn + 1;
  }
  return true;
}
