// Fills a box with its colour, or with the picture as a player would show it without a network.
precision highp float;

const int NONE = -1, RGBA = 0, NV12 = 1;
uniform int format;
uniform sampler2D planes[3];
uniform bool bt709, limited_range;
in vec2 within;
in vec4 color;
out vec4 result;

vec3 decode_yuv() {
    vec3 yuv = vec3(texture(planes[0], within).r, texture(planes[1], within).rg) * 255.0;
    if (format != NV12)
        yuv.z = texture(planes[2], within).r * 255.0;
    yuv = limited_range ? (yuv - vec3(16, 128, 128)) / vec3(219, 224, 224)
                        : (yuv - vec3(0, 128, 128)) / 255.0;
    vec4 k = bt709 ? vec4(1.5748, 0.1873, 0.4681, 1.8556) : vec4(1.402, 0.3441, 0.7141, 1.772);
    return yuv.x + vec3(k.x * yuv.z, -k.y * yuv.y - k.z * yuv.z, k.w * yuv.y);
}

void main() {
    if (format == NONE)
        result = color;
    else
        result = vec4(format == RGBA ? texture(planes[0], within).rgb : decode_yuv(), 1);
}
