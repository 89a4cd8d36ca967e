// A box for each instance, in pixels from the window's top left.
layout(location = 0) in vec2 top_left;
layout(location = 1) in vec2 bottom_right;
layout(location = 2) in vec4 box_color;
uniform vec2 window;
out vec2 within;
out vec4 color;

void main() {
    within = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    color = box_color;
    gl_Position = vec4((mix(top_left, bottom_right, within) / window - 0.5) * vec2(2, -2), 0, 1);
}
