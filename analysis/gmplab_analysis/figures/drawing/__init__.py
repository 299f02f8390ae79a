"""What every kind of figure is drawn with: the panel, its scales, symbols, text and style."""
