#version 450
void main() { gl_Position = vec4(2 * (gl_VertexIndex & 1) - 1, (gl_VertexIndex & 2) - 1, 0, 1); }
