function probe() return vlc.peek(6) == "#ALBUM" end

function parse()
  local tracks = {}
  for line in vlc.readline do
    local title, seconds = line:match "^(.-)|(%d+)$"
    if not title then goto continue end
    tracks[#tracks + 1] = { path = "vlc://pause:" .. seconds, name = vlc.strings.decode_uri(title) }
    ::continue::
  end
  return tracks
end
