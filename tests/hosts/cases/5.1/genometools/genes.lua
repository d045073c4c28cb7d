local file = assert(io.open("genes.gff3", "w"))
file:write("##gff-version 3\n##sequence-region chr1 1 100000\n")
for i = 1, 50 do
  file:write(("chr1\t.\tgene\t%d\t%d\t.\t+\t.\tID=g%d\n"):format(i * 1000, i * 1000 + i * 7, i))
  file:write(("chr1\t.\texon\t%d\t%d\t.\t+\t.\tParent=g%d\n"):format(i * 1000, i * 1000 + i, i))
end
file:close()

local index = gt.feature_index_memory_new()
index:add_gff3file("genes.gff3")
for _, gene in ipairs(index:get_features_for_range("chr1", gt.range_new(20000, 23000))) do
  local parts = gt.feature_node_iterator_new(gene)
  for part in function() return parts:next() end do
    print(part:get_type(), part:get_range():get_start(), part:get_range():get_end())
  end
  collectgarbage()
end
print(pcall(gt.range_new, 5, 1))
print("workload complete")
