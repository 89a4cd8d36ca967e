#version 300 es
// Work of a known kind and any length, against which the timers are checked.
precision highp float;
precision highp int;

uniform int steps;
layout(location = 0) out vec4 result;

void main() {
    vec4 value = gl_FragCoord.xyxy * vec4(0.001, 0.002, 0.003, 0.004);
    for (int i = 0; i < steps; i++)
        value = fract(value * value.yzwx + 0.37);
    result = value;
}
