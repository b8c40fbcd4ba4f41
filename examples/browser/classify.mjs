// Give, for each text, the probability of each class. `ort` is onnxruntime's package.
export async function classify(ort, session, texts) {
  // A NUL would end the string on its way into WebAssembly.
  const strings = texts.map((text) => text.replaceAll("\0", " "));
  const text = new ort.Tensor("string", strings, [strings.length]);
  const { data, dims } = (await session.run({ text })).probabilities;
  return texts.map((_, i) => Array.from(data.subarray(i * dims[1], (i + 1) * dims[1])));
}
