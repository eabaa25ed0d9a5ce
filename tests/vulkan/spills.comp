#version 450
// A canary: 320 values live through a loop, and an AMD chip has 256 registers for an invocation.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { mat4 values[]; };
layout(push_constant) uniform Push { uint rounds; };

#define FIVE(DO, a) DO(a##0) DO(a##1) DO(a##2) DO(a##3) DO(a##4)
#define EACH(DO) FIVE(DO, a) FIVE(DO, b) FIVE(DO, c) FIVE(DO, d)
#define LOAD(m) mat4 m = values[at++];
#define SQUARE(m) m *= m;
#define STORE(m) values[--at] = m;

void main() {
  uint at = gl_GlobalInvocationID.x * 20;
  EACH(LOAD)
  for (uint i = 0; i < rounds; ++i) { EACH(SQUARE) }
  EACH(STORE)
}
