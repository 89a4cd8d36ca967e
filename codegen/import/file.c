#include "import/file.h"

#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

_Noreturn static void fail_to_read(tn_job *job, const char *path, int cause)
{
    tn_fail(job, TN_ERROR_INVALID, "cannot read '%s': %s", path,
            cause ? strerror(cause) : "the file ends too soon");
}

static FILE *open_file(tn_job *job, const char *path)
{
    errno = 0;
    FILE *file = fopen(path, "rb");
    if (!file)
        fail_to_read(job, path, errno);
    errno = 0;
    return file;
}

size_t tn_file_size(tn_job *job, const char *path)
{
    FILE *file = open_file(job, path);
    /* A folder opens and seeks, and fails only when it is read. */
    const bool readable = fgetc(file) != EOF || !ferror(file);
    const long size = readable && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
    const int cause = errno;
    fclose(file);
    if (size < 0)
        fail_to_read(job, path, cause);
    if (size > TN_MAX_FILE_BYTES)
        tn_fail(job, TN_ERROR_UNSUPPORTED, "'%s' is larger than the limit of 2 GiB", path);
    return (size_t)size;
}

const uint8_t *tn_file_read(tn_job *job, const char *path, size_t offset, size_t size)
{
    const size_t available = tn_file_size(job, path);
    if (offset > available || size > available - offset)
        fail_to_read(job, path, 0);
    tn_job_allow(job, size);
    uint8_t *bytes = tn_alloc(job, size, 1);
    FILE *file = open_file(job, path);
    const bool complete =
        !fseek(file, (long)offset, SEEK_SET) && fread(bytes, 1, size, file) == size;
    const int cause = errno;
    fclose(file);
    if (!complete)
        fail_to_read(job, path, cause);
    return bytes;
}

const char *tn_file_folder(tn_job *job, const char *path)
{
#ifdef _WIN32
    const char *separators = "/\\";
#else
    const char *separators = "/";
#endif
    size_t length = strlen(path);
    while (length && !strchr(separators, path[length - 1]))
        length--;
    return tn_string(job, "%.*s", (int)length, path);
}
