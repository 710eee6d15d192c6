"""Truth inference: the topic-expertise model TEST and its baselines, all run by `methods.infer`."""
