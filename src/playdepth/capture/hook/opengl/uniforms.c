/* Reports every place where a draw could keep a 4x4 matrix, and lets Python change them for
 * that one draw. Reading them at the draw works however and whenever the game uploaded them. */
#include "opengl.h"

enum { MAX_BINDINGS = 128 };

static struct slot {
    enum { FIXED_FUNCTION, MATRIX, VECTORS, BLOCK } kind;
    char name[NAME_SIZE + 1];
    int location, count;
    float values[MAX_FLOATS];
    int buffer, start, size, block_size, stand_in; /* of a block */
    bool edited;
} slots[64];
static int slot_count;

static struct slot *new_slot(int kind, const char *name, int location, int count) {
    slots[slot_count] =
        (struct slot){kind, .location = location, .count = smaller(count, MAX_FLOATS)};
    memcpy(slots[slot_count].name, name, strnlen(name, NAME_SIZE));
    return &slots[slot_count++];
}

static void read_plain(int program, int index, bool single_vectors) {
    char name[256];
    int length = 0;
    unsigned type = 0;
    gl.GetActiveUniform(program, index, sizeof name, NULL, &length, &type, name);
    bool vectors = type == GL_FLOAT_VEC4 && (length >= 4 || single_vectors);
    int location = vectors || type == GL_FLOAT_MAT4 ? gl.GetUniformLocation(program, name) : -1;
    if (location < 0) return;
    struct slot *slot = vectors ? new_slot(VECTORS, name, location, 4 * length)
                                : new_slot(MATRIX, name, location, 16);
    for (int i = 0; i < (vectors ? slot->count / 4 : 1); i++)
        gl.GetUniformfv(program, location + i, slot->values + 4 * i);
}

static void read_block(int binding, int size) {
    int buffer = 0, available = 0;
    gl.GetIntegeri_v(GL_UNIFORM_BUFFER_BINDING, binding, &buffer);
    if (!buffer) return;
    struct slot *slot = new_slot(BLOCK, "", binding, 0);
    gl.GetIntegeri_v(GL_UNIFORM_BUFFER_START, binding, &slot->start);
    gl.GetIntegeri_v(GL_UNIFORM_BUFFER_SIZE, binding, &slot->size);
    int reading = gl_integer(GL_COPY_READ_BUFFER);
    gl.BindBuffer(GL_COPY_READ_BUFFER, slot->buffer = buffer);
    gl.GetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &available);
    slot->block_size = available > slot->start ? smaller(size, available - slot->start) : 0;
    slot->count = smaller(slot->block_size / 16 * 4, MAX_FLOATS);
    gl.GetBufferSubData(GL_COPY_READ_BUFFER, slot->start, 4 * slot->count, slot->values);
    gl.BindBuffer(GL_COPY_READ_BUFFER, reading);
}

/* Blocks may share a binding, which is then read once. */
static void read_blocks(int program) {
    int blocks = 0, sizes[MAX_BINDINGS] = {0};
    gl.GetProgramiv(program, GL_ACTIVE_UNIFORM_BLOCKS, &blocks);
    for (int i = 0; i < blocks; i++) {
        int binding = 0, size = 0;
        gl.GetActiveUniformBlockiv(program, i, GL_UNIFORM_BLOCK_BINDING, &binding);
        gl.GetActiveUniformBlockiv(program, i, GL_UNIFORM_BLOCK_DATA_SIZE, &size);
        if (binding < MAX_BINDINGS && size > sizes[binding]) sizes[binding] = size;
    }
    for (int i = 0; i < MAX_BINDINGS && slot_count < COUNT(slots); i++)
        if (sizes[i]) read_block(i, sizes[i]);
}

void read_uniforms(bool single_vectors) {
    slot_count = 0;
    if (gl_has_fixed_function()) {
        struct slot *slot = new_slot(FIXED_FUNCTION, "gl_ProjectionMatrix", 0, 16);
        gl.GetFloatv(GL_PROJECTION_MATRIX, slot->values);
    }
    int program = gl_integer(GL_CURRENT_PROGRAM), uniforms = 0;
    if (!program) return;
    read_blocks(program);
    gl.GetProgramiv(program, GL_ACTIVE_UNIFORMS, &uniforms);
    for (int i = 0; i < uniforms && slot_count < COUNT(slots); i++)
        read_plain(program, i, single_vectors);
}

void report_uniforms(void) {
    for (int i = 0; i < slot_count; i++)
        channel_uniform(slots[i].name, slots[i].values, slots[i].count);
}

/* The game's buffer may be immutable or in use, so the draw gets an edited copy of the block. */
static void bind_stand_in(struct slot *slot, const float *values) {
    int reading = gl_integer(GL_COPY_READ_BUFFER);
    gl.GenBuffers(1, &slot->stand_in);
    gl.BindBuffer(GL_COPY_READ_BUFFER, slot->buffer);
    gl.BindBufferBase(GL_UNIFORM_BUFFER, slot->location, slot->stand_in);
    gl.BufferData(GL_UNIFORM_BUFFER, slot->block_size, NULL, GL_STREAM_DRAW);
    gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_UNIFORM_BUFFER, slot->start, 0, slot->block_size);
    gl.BufferSubData(GL_UNIFORM_BUFFER, 0, 4 * slot->count, values);
    gl.BindBuffer(GL_COPY_READ_BUFFER, reading);
}

static void bind_original(struct slot *slot) {
    if (slot->size)
        gl.BindBufferRange(GL_UNIFORM_BUFFER, slot->location, slot->buffer, slot->start,
                           slot->size);
    else gl.BindBufferBase(GL_UNIFORM_BUFFER, slot->location, slot->buffer);
    gl.DeleteBuffers(1, &slot->stand_in);
}

static void upload(struct slot *slot, const float *values) {
    if (slot->kind == MATRIX) {
        gl.UniformMatrix4fv(slot->location, 1, false, values);
    } else if (slot->kind == VECTORS) {
        gl.Uniform4fv(slot->location, slot->count / 4, values);
    } else if (slot->kind == FIXED_FUNCTION) {
        int mode = gl_integer(GL_MATRIX_MODE);
        gl.MatrixMode(GL_PROJECTION);
        gl.LoadMatrixf(values);
        gl.MatrixMode(mode);
    } else {
        int bound = gl_integer(GL_UNIFORM_BUFFER_BINDING);
        if (values == slot->values) bind_original(slot);
        else bind_stand_in(slot, values);
        gl.BindBuffer(GL_UNIFORM_BUFFER, bound);
    }
}

void edit_uniforms(void) {
    for (int i = 0; i < slot_count; i++)
        channel_ask_about(slots[i].name, slots[i].values, slots[i].count);
    channel_ask(&pass);
    int index;
    float values[MAX_FLOATS];
    while (channel_receive(&index, sizeof index) && index >= 0 && index < slot_count &&
           channel_receive(values, slots[index].count * sizeof(float))) {
        upload(&slots[index], values);
        slots[index].edited = true;
    }
}

void restore_uniforms(void) {
    while (slot_count) {
        struct slot *slot = &slots[--slot_count];
        if (slot->edited) upload(slot, slot->values);
    }
}
