#ifndef TN_EMIT_UNPACK_H
#define TN_EMIT_UNPACK_H

#include "support/job.h"

/* Gives the text of a file that the build packed. It checks nothing, so it is for no other data. */
const char *tn_unpack(tn_job *job, const unsigned char *packed);

#endif
