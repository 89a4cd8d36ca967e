#ifndef HARNESS_COMMAND_INPUT_FILE_H
#define HARNESS_COMMAND_INPUT_FILE_H

#include "files/picture.h"

/* `declared` may have open dimensions, or an unknown rank. */
bool shape_fits(const tn_shape *shape, const tn_shape *declared);

/* Reads a file of any supported format as a tensor of the input's type and shape. A picture also
 * fills `source`. The caller frees the data of both, whether or not this succeeds. */
tn_status input_file_read(const char *path, const tn_port_info *input, const picture_format *format,
                          tn_tensor *tensor, picture_source *source, tn_error *error);

#endif
