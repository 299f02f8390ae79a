"""The commands that sweep and plot the studies which come with gmplab."""
