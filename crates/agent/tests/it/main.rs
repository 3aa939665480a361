//! The agent against a scripted server that speaks each provider's wire format.
