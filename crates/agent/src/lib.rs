//! Model providers, the agent loop and its prompts.
