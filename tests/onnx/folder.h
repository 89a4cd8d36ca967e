/* Runs a folder that holds model.onnx, its inputs and its expected outputs on the test device. The
 * tensors are input_N and output_N, as .npy beside the model or as .pb in test_data_set_0. */
#ifndef TESTS_ONNX_FOLDER_H
#define TESTS_ONNX_FOLDER_H

#include "texelnet.h"

#define CONFORMANCE_DATA "/usr/share/libonnx-testdata/data/"

typedef enum outcome {
    PASSED,
    REFUSED, /* as unsupported */
    FAILED,  /* a wrong number, or any other error */
} outcome;

typedef struct folder_result {
    outcome outcome;
    tn_error cause;
    int passes; /* apart from those for input and output */
    bool blends;
    int most_draws; /* of any one pass */
} folder_result;

/* `options` gives everything but the inputs. */
folder_result run_folder(const char *folder, tn_compile_desc options);

#endif
