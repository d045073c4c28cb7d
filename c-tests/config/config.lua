width = 1280
height = width * 9 / 16
title = ("%d wide"):format(width)
background = { red = 0.1, green = 0.2, blue = 0.35 }

function font_size(window_height, style)
  return window_height / (style == "heading" and 30 or 45)
end
