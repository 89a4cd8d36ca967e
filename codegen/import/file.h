/* Reading files inside a job. No file stays open between calls. */
#ifndef TN_IMPORT_FILE_H
#define TN_IMPORT_FILE_H

#include "support/job.h"

/* The most that a protocol buffer or a flat buffer can address. */
#define TN_MAX_FILE_BYTES INT32_MAX

size_t tn_file_size(tn_job *job, const char *path);

/* Fails unless the file has all those bytes. */
const uint8_t *tn_file_read(tn_job *job, const char *path, size_t offset, size_t size);

/* With its final separator; "" for a bare name. */
const char *tn_file_folder(tn_job *job, const char *path);

#endif
