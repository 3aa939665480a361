//! Serves the shell and the canvas to a browser on loopback.
