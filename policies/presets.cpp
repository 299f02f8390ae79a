// The presets.
