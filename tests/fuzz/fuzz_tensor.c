/* .npy and .pb files, told apart as the command does, through to a conversion of their type. */
#include "files/tensor.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const bytes content = {data, size};
    tn_tensor tensor = {0};
    tn_error error = {0};
    describe_mistaken_file(content);
    if (accepted((npy_recognize(content) ? npy_parse : pb_parse)(content, &tensor, &error), &error))
        accepted(tensor_convert(&tensor, (tn_type)(size % (TN_BOOL + 1)), &error), &error);
    free(tensor.data);
    return 0;
}
