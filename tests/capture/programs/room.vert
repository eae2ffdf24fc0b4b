#version 450
// Four corners for each rectangle of room.py: floor, wall, board and HUD. The first instance of a
// draw says which. Compile with -DBLOCK for a uniform buffer, and -DOPENGL for OpenGL's clip space.
#ifdef BLOCK
layout(binding = 1) uniform Camera { vec4 unused; mat4 to_clip; };
#else
layout(push_constant) uniform Camera { vec4 unused; mat4 to_clip; };
#endif
layout(location = 0) out vec3 colour;

const vec3 CORNER[] = {{-200, -1, 0}, {-200, -1, -20}, {-1, -1, -5}, {-0.9, -0.2, 0.5}};
const vec3 ACROSS[] = {{400, 0, 0}, {400, 0, 0}, {2, 0, 0}, {1.8, 0, 0}};
const vec3 UP[] = {{0, 0, -20}, {0, 8, 0}, {0, 2, 0}, {0, 0.4, 0}};
const vec3 COLOUR[] = {{0.2, 0.8, 0.2}, {0.8, 0.7, 0.2}, {0.1, 0.3, 0.9}, {1, 0, 1}};

void main() {
    int i = gl_InstanceIndex, right = gl_VertexIndex & 1, top = gl_VertexIndex >> 1;
    gl_Position = to_clip * vec4(CORNER[i] + right * ACROSS[i] + top * UP[i], 1);
    colour = COLOUR[i] * (i == 3 ? 1 : 1 - 0.2 * right - 0.1 * top);
#ifdef OPENGL
    gl_Position.y *= -1.0;
    gl_Position.z = (gl_Position.z + gl_Position.w) / 2.0;
#endif
}
