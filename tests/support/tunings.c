#include "support/tunings.h"

#include "support/test.h"

#include <stdio.h>
#include <string.h>

tn_tuning *tuning_for_all(const char *settings)
{
    char text[256];
    snprintf(text, sizeof text, "texelnet-tuning 1\nrenderer any\nlayer * %s\n", settings);
    tn_tuning *tuning;
    tn_error error;
    if (tn_tuning_load(text, strlen(text), &tuning, &error) != TN_OK)
        fail_msg("%s", error.message);
    return tuning;
}
