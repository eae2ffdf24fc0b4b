/* Games that began on OpenGL often keep its matrices, and end each vertex shader with
 *     position.y = -position.y;  position.z = (position.z + position.w) / 2;
 * Unnoticed, the second line would double every depth. It is found by following sums and constant
 * multiples of a vector's components, up to where they are put back into a vector. */
#include "spirv.h"

enum opcode {
    OP_EXT_INST = 12, OP_CONSTANT = 43, OP_LOAD = 61, OP_STORE = 62,
    OP_ACCESS_CHAIN = 65, OP_COMPOSITE_CONSTRUCT = 80, OP_COMPOSITE_EXTRACT = 81,
    OP_COMPOSITE_INSERT = 82, OP_F_NEGATE = 127, OP_F_ADD = 129, OP_F_MUL = 133, OP_F_DIV = 136,
};
enum { HEADER_WORDS = 5, BOUND = 3, GLSL_FMA = 50, X = 0, Y, Z, W };

/* What a result is: a constant, or else a weighted sum of components, which is all zero if not. */
struct value {
    bool is_constant;
    union { uint32_t index; float number; };
    float weights[4];
};

static struct value component(uint32_t index) {
    struct value value = {0};
    if (index <= W) value.weights[index] = 1;
    return value;
}

static bool is_sum(struct value a) {
    return a.weights[X] || a.weights[Y] || a.weights[Z] || a.weights[W];
}

static struct value scaled(struct value a, float factor) {
    struct value result = {0};
    for (int i = X; i <= W; i++) result.weights[i] = factor * a.weights[i];
    return result;
}

static struct value product(struct value a, struct value b) {
    return a.is_constant ? scaled(b, a.number) : scaled(a, b.is_constant ? b.number : 0);
}

static struct value sum(struct value a, struct value b) {
    if (!is_sum(a) || !is_sum(b)) return (struct value){0};
    for (int i = X; i <= W; i++) a.weights[i] += b.weights[i];
    return a;
}

static void put(struct fixups *found, uint32_t index, struct value value) {
    const float *w = value.weights;
    found->flips_y |= index == Y && !w[X] && w[Y] == -1 && !w[Z] && !w[W];
    found->halves_z |= index == Z && !w[X] && !w[Y] && w[Z] == 0.5 && w[W] == 0.5;
}

struct fixups find_fixups(const uint32_t *code, size_t words) {
    struct fixups found = {0};
    if (words < HEADER_WORDS || !code[BOUND]) return found;
    struct value *values = calloc(code[BOUND], sizeof *values);
    if (!values) return found;
#define AT(word) values[op[smaller(word, length - 1)] % code[BOUND]]
    for (size_t start = HEADER_WORDS, length; start < words; start += length) {
        const uint32_t *op = code + start;
        if (!(length = op[0] >> 16) || length > words - start) break;
        uint32_t last = op[length - 1];
        switch (op[0] & 0xFFFF) {
        case OP_CONSTANT: AT(2) = (struct value){true, {last}}; break;
        case OP_ACCESS_CHAIN:
            AT(2) = component(AT(length).is_constant ? AT(length).index : W + 1);
            break;
        case OP_COMPOSITE_EXTRACT: AT(2) = component(last); break;
        case OP_LOAD: AT(2) = AT(3); break;
        case OP_F_NEGATE: AT(2) = scaled(AT(3), -1); break;
        case OP_F_ADD: AT(2) = sum(AT(3), AT(4)); break;
        case OP_F_MUL: AT(2) = product(AT(3), AT(4)); break;
        case OP_F_DIV: AT(2) = scaled(AT(3), AT(4).is_constant ? 1 / AT(4).number : 0); break;
        case OP_EXT_INST:
            if (length == 8 && op[4] == GLSL_FMA) AT(2) = sum(product(AT(5), AT(6)), AT(7));
            break;
        case OP_STORE:
            for (int i = Y; i <= Z; i++)
                if (AT(1).weights[i]) put(&found, i, AT(2));
            break;
        case OP_COMPOSITE_INSERT: put(&found, last, AT(3)); break;
        case OP_COMPOSITE_CONSTRUCT:
            for (int i = Y; i <= Z && length == 7; i++) put(&found, i, AT(3 + i));
            break;
        }
    }
    free(values);
    found.flips_y &= found.halves_z; /* alone, it could as well be of a normal or a texture */
    return found;
}
