#include "plan/element.h"

#include <math.h>
#include <string.h>

/* The 64-bit maxima are the largest doubles that those types hold. */
static const struct {
    const char *name;
    size_t size;
    double min, max;
} TYPES[TN_TYPE_COUNT] = {
    [TN_FLOAT32] = {"float32", 4, -INFINITY, INFINITY},
    [TN_FLOAT16] = {"float16", 2, -INFINITY, INFINITY},
    [TN_FLOAT64] = {"float64", 8, -INFINITY, INFINITY},
    [TN_INT8] = {"int8", 1, INT8_MIN, INT8_MAX},
    [TN_UINT8] = {"uint8", 1, 0, UINT8_MAX},
    [TN_INT16] = {"int16", 2, INT16_MIN, INT16_MAX},
    [TN_UINT16] = {"uint16", 2, 0, UINT16_MAX},
    [TN_INT32] = {"int32", 4, INT32_MIN, INT32_MAX},
    [TN_UINT32] = {"uint32", 4, 0, UINT32_MAX},
    [TN_INT64] = {"int64", 8, -0x1p63, 0x1.fffffffffffffp62},
    [TN_UINT64] = {"uint64", 8, 0, 0x1.fffffffffffffp63},
    [TN_BOOL] = {"bool", 1, 0, 1},
};

size_t tn_type_size(tn_type type)
{
    return (unsigned)type < TN_TYPE_COUNT ? TYPES[type].size : 0;
}

const char *tn_type_name(tn_type type)
{
    return (unsigned)type < TN_TYPE_COUNT ? TYPES[type].name : "unknown";
}

bool tn_type_is_float(tn_type type)
{
    return type == TN_FLOAT32 || type == TN_FLOAT16 || type == TN_FLOAT64;
}

double tn_type_min(tn_type type)
{
    return TYPES[type].min;
}

double tn_type_max(tn_type type)
{
    return TYPES[type].max;
}

size_t tn_shape_count(const tn_shape *shape)
{
    size_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (size_t)shape->dims[axis];
    return count;
}

uint16_t tn_half_from_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00);
    if (fabsf(value) >= 65520.0f)
        return (uint16_t)(sign | 0x7c00);
    if (fabsf(value) < 0x1p-14f)
        return (uint16_t)(sign | (uint32_t)lrintf(fabsf(value) * 0x1p24f));
    const uint32_t rounded = magnitude + 0xfff + (magnitude >> 13 & 1);
    return (uint16_t)(sign | ((rounded >> 13) - ((127 - 15) << 10)));
}

float tn_half_to_float(uint16_t half)
{
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    float magnitude = (float)fraction * 0x1p-24f;
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent)
        magnitude = (float)(fraction + 1024) * 0x1p-25f * (float)(1 << exponent);
    return half & 0x8000 ? -magnitude : magnitude;
}

/* Elements go through memcpy because tensors inside a model file are not aligned. */
#define EACH_PLAIN_TYPE(CASE)                                                                      \
    CASE(TN_FLOAT32, float)                                                                        \
    CASE(TN_FLOAT64, double)                                                                       \
    CASE(TN_INT8, int8_t)                                                                          \
    CASE(TN_UINT8, uint8_t)                                                                        \
    CASE(TN_INT16, int16_t)                                                                        \
    CASE(TN_UINT16, uint16_t)                                                                      \
    CASE(TN_INT32, int32_t)                                                                        \
    CASE(TN_UINT32, uint32_t)                                                                      \
    CASE(TN_INT64, int64_t)                                                                        \
    CASE(TN_UINT64, uint64_t)

#define GET_CASE(id, c_type)                                                                       \
    case id: {                                                                                     \
        c_type element;                                                                            \
        memcpy(&element, (const char *)data + index * sizeof element, sizeof element);             \
        return (double)element;                                                                    \
    }

#define SET_CASE(id, c_type)                                                                       \
    case id: {                                                                                     \
        const c_type element = (c_type)value;                                                      \
        memcpy((char *)data + index * sizeof element, &element, sizeof element);                   \
        break;                                                                                     \
    }

double tn_element_get(tn_type type, const void *data, size_t index)
{
    switch (type) {
        EACH_PLAIN_TYPE(GET_CASE)
    case TN_FLOAT16: {
        uint16_t half;
        memcpy(&half, (const char *)data + index * sizeof half, sizeof half);
        return tn_half_to_float(half);
    }
    case TN_BOOL:
        return ((const uint8_t *)data)[index] != 0;
    }
    return NAN;
}

void tn_element_set(tn_type type, void *data, size_t index, double value)
{
    if (type >= TN_INT8 && type <= TN_UINT64)
        value = isnan(value) ? 0 : fmin(fmax(value, TYPES[type].min), TYPES[type].max);
    switch (type) {
        EACH_PLAIN_TYPE(SET_CASE)
    case TN_FLOAT16: {
        const uint16_t half = tn_half_from_float((float)value);
        memcpy((char *)data + index * sizeof half, &half, sizeof half);
        break;
    }
    case TN_BOOL:
        ((uint8_t *)data)[index] = value != 0;
        break;
    }
}
