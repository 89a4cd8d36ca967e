/* DEFLATE, as in RFC 1951. */
#include "emit/unpack.h"

#include "support/text.h"

#include <string.h>

enum {
    LONGEST_CODE = 15,
    END_OF_BLOCK = 256,
    LITERAL_SYMBOLS = 288,
    DISTANCE_SYMBOLS = 32,
    LENGTH_SYMBOLS = 19,
};

typedef struct reader {
    const unsigned char *bytes;
    size_t bit;
} reader;

/* A canonical Huffman code. */
typedef struct code {
    int counts[LONGEST_CODE + 1]; /* by length */
    int symbols[LITERAL_SYMBOLS]; /* in the order of their codes */
} code;

static int take_bits(reader *r, int count)
{
    int value = 0;
    for (int i = 0; i < count; i++, r->bit++)
        value |= (r->bytes[r->bit / 8] >> r->bit % 8 & 1) << i;
    return value;
}

static code make_code(const unsigned char *lengths, int count)
{
    code made = {0};
    for (int length = 1, next = 0; length <= LONGEST_CODE; length++)
        for (int symbol = 0; symbol < count; symbol++)
            if (lengths[symbol] == length) {
                made.symbols[next++] = symbol;
                made.counts[length]++;
            }
    return made;
}

static int take_symbol(reader *r, const code *c)
{
    /* `rank` is the place of the bits so far among the codes of their length. */
    int rank = take_bits(r, 1), shorter = 0;
    for (int length = 1; length < LONGEST_CODE && rank >= c->counts[length]; length++) {
        shorter += c->counts[length];
        rank = (rank - c->counts[length]) * 2 + take_bits(r, 1);
    }
    return c->symbols[shorter + rank];
}

static void make_fixed_codes(code *literals, code *distances)
{
    unsigned char lengths[LITERAL_SYMBOLS];
    for (int i = 0; i < LITERAL_SYMBOLS; i++)
        lengths[i] = i < 144 || i >= 280 ? 8 : i < END_OF_BLOCK ? 9 : 7;
    *literals = make_code(lengths, LITERAL_SYMBOLS);
    *distances = make_code(memset(lengths, 5, DISTANCE_SYMBOLS), DISTANCE_SYMBOLS);
}

static void take_codes(reader *r, code *literals, code *distances)
{
    static const int ORDER[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                              11, 4,  12, 3, 13, 2, 14, 1, 15};
    const int literal_count = 257 + take_bits(r, 5), distance_count = 1 + take_bits(r, 5);
    unsigned char lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    for (int i = 0, count = 4 + take_bits(r, 4); i < count; i++)
        lengths[ORDER[i]] = (unsigned char)take_bits(r, 3);
    const code of_lengths = make_code(lengths, LENGTH_SYMBOLS);
    for (int i = 0, length = 0; i < literal_count + distance_count;) {
        const int symbol = take_symbol(r, &of_lengths);
        const int repeats = symbol < 16    ? 1
                            : symbol == 18 ? 11 + take_bits(r, 7)
                                           : 3 + take_bits(r, symbol - 14);
        length = symbol < 16 ? symbol : symbol == 16 ? length : 0;
        memset(lengths + i, length, repeats);
        i += repeats;
    }
    *literals = make_code(lengths, literal_count);
    *distances = make_code(lengths + literal_count, distance_count);
}

/* After the first, every `group` symbols take one more extra bit. */
static int take_number(reader *r, int symbol, int group)
{
    const int extra = symbol / group - 1;
    return extra < 1 ? symbol : ((group + symbol % group) << extra) + take_bits(r, extra);
}

static void take_coded_block(reader *r, bool is_fixed, tn_text *text)
{
    code literals, distances;
    if (is_fixed)
        make_fixed_codes(&literals, &distances);
    else
        take_codes(r, &literals, &distances);
    for (int symbol; (symbol = take_symbol(r, &literals)) != END_OF_BLOCK;) {
        if (symbol < END_OF_BLOCK) {
            tn_text_add_bytes(text, &(unsigned char){(unsigned char)symbol}, 1);
            continue;
        }
        const int length = symbol == 285 ? 258 : 3 + take_number(r, symbol - 257, 4);
        const int distance = 1 + take_number(r, take_symbol(r, &distances), 2);
        for (int i = 0; i < length; i++)
            tn_text_add_bytes(text, &(char){tn_text_string(text)[text->length - distance]}, 1);
    }
}

static void take_stored_block(reader *r, tn_text *text)
{
    r->bit = (r->bit + 7) / 8 * 8;
    const size_t length = take_bits(r, 16);
    take_bits(r, 16);
    tn_text_add_bytes(text, r->bytes + r->bit / 8, length);
    r->bit += length * 8;
}

const char *tn_unpack(tn_job *job, const unsigned char *packed)
{
    reader r = {packed, 0};
    tn_text text = {.job = job};
    for (bool is_last = false; !is_last;) {
        is_last = take_bits(&r, 1);
        const int kind = take_bits(&r, 2);
        if (kind == 0)
            take_stored_block(&r, &text);
        else
            take_coded_block(&r, kind == 1, &text);
    }
    return tn_text_string(&text);
}
