// The plane that a shader writes. An invocation makes one word, so no sample needs an atomic.

struct Target {
  // Four bits for each sample of a group: two of component, its pixel and its shift x. Then a bit for
  // groups of two pixels, and the plane's shift y.
  int shape;
  int row_samples;
  int first_row;
  int end_row;
  uint base;
  uint stride;
};

struct Sample {
  int component;
  int x;  // The first pixel that it describes.
  int shift_x;
};

int shift_y_of(Target target) { return target.shape >> 17; }

// This invocation's word, and its row.
ivec2 word_of(Target target, int packing) {
  const int words = (target.row_samples + samples_per_word(packing) - 1) / samples_per_word(packing);
  return ivec2(item_index() % words, target.first_row + item_index() / words);
}

uint address_of(Target target, ivec2 word) {
  return (target.base + uint(word.y) * target.stride) / 4 + uint(word.x);
}

Sample sample_of(Target target, int group_samples, int index) {
  const int group = index / group_samples;
  const int bits = target.shape >> (4 * (index - group * group_samples));
  return Sample(bits & 3, (group << ((target.shape >> 16) & 1)) + ((bits >> 2) & 1), (bits >> 3) & 1);
}

// Of four codes, two to a word.
int code_in(uvec2 codes, int index) {
  return int(((index < 2 ? codes.x : codes.y) >> (16 * (index & 1))) & 0xffffu);
}
