/* Cameras store the pixels as the sensor saw them, and say in an EXIF tag how to turn them. EXIF
 * data is a small TIFF file, inside a JPEG's APP1 segment or a PNG's eXIf chunk. */
#include "files/image.h"

#include <string.h>

#define UPRIGHT 1
#define TAG_ORIENTATION 0x112
#define JPEG_APP1 0xe1
#define JPEG_START_OF_SCAN 0xda

/* Zero for a number outside the data. */
static uint64_t tiff_number(bytes tiff, uint64_t at, int size)
{
    if (at + size > tiff.size)
        return 0;
    return (tiff.data[0] == 'M' ? big_endian : little_endian)(tiff.data + at, size);
}

static int tiff_orientation(bytes tiff)
{
    const uint64_t directory = tiff_number(tiff, 4, 4), count = tiff_number(tiff, directory, 2);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t entry = directory + 2 + 12 * i, value = tiff_number(tiff, entry + 8, 2);
        if (tiff_number(tiff, entry, 2) == TAG_ORIENTATION && value >= 1 && value <= 8)
            return (int)value;
    }
    return UPRIGHT;
}

static int jpeg_orientation(bytes file)
{
    for (size_t at = 2; at + 4 <= file.size && file.data[at] == 0xff;) {
        const int marker = file.data[at + 1];
        if (marker == 0xff) { /* padding */
            at++;
            continue;
        }
        const size_t length = big_endian(file.data + at + 2, 2);
        if (marker == JPEG_START_OF_SCAN || length > file.size - at - 2)
            break;
        if (marker == JPEG_APP1 && length >= 8 && memcmp(file.data + at + 4, "Exif\0", 6) == 0)
            return tiff_orientation((bytes){file.data + at + 10, length - 8});
        at += 2 + length;
    }
    return UPRIGHT;
}

static int png_orientation(bytes file)
{
    for (size_t at = 8; at + 12 <= file.size;) {
        const size_t length = big_endian(file.data + at, 4);
        if (length > file.size - at - 12)
            break;
        if (memcmp(file.data + at + 4, "eXIf", 4) == 0)
            return tiff_orientation((bytes){file.data + at + 8, length});
        at += 12 + length;
    }
    return UPRIGHT;
}

int exif_orientation(bytes content)
{
    if (bytes_start_with(content, "\xff\xd8"))
        return jpeg_orientation(content);
    return bytes_start_with(content, "\x89PNG") ? png_orientation(content) : UPRIGHT;
}
