/* Tunings that force a variant. */
#ifndef TESTS_SUPPORT_TUNINGS_H
#define TESTS_SUPPORT_TUNINGS_H

#include "texelnet/tuning.h"

/* A tuning with these settings for every layer. */
tn_tuning *tuning_for_all(const char *settings);

#endif
