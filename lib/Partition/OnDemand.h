// Splits the composite ops that a backend can take only in pieces.
#ifndef PART_PARTITION_ONDEMAND_H
#define PART_PARTITION_ONDEMAND_H

#include "Partition/Checker.h"

// Decomposes the ops of `function` as the job asks. Returns whether a second
// call could split more.
bool partDecomposeForJob(PartChecker *checker, const PartFunction *function);

// Makes `change`, and logs what it notes.
void partChangeFunction(PartChecker *checker, const PartFunction *function,
                        PartGraphChange *change);

#endif
