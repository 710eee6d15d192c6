"""Truth inference: TEST (the topic-expertise model of docs/truth-model.md) and baselines. See
`methods.infer`."""
