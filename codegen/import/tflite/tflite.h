#ifndef TN_IMPORT_TFLITE_H
#define TN_IMPORT_TFLITE_H

#include "import/model.h"

extern const tn_importer tn_tflite_importer;

#endif
