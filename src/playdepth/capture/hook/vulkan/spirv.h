/* What a vertex shader does to a position after the matrices. */
#pragma once
#include "../hook.h"

struct fixups { bool flips_y, halves_z; };
struct fixups find_fixups(const uint32_t *code, size_t words);
