-- No order of the elements makes the sort take quadratic time.
-- no-stress: it makes some million comparisons
-- no-reference: a comparator that adapts to the pivots defeats the reference
local LENGTH = 10000
local N_LOG_N = LENGTH * math.log(LENGTH) / math.log(2)

-- Sorts the numbers up to LENGTH by their `ranks`, which `decide` may set just before it compares them.
local function sort_by(ranks, most_comparisons, decide)
  local list, comparisons = {}, 0
  for index = 1, LENGTH do list[index] = index end
  table.sort(list, function(a, b)
    comparisons = comparisons + 1
    assert(comparisons <= most_comparisons, "too many comparisons")
    if decide then decide(a, b) end
    return ranks[a] < ranks[b]
  end)
  local seen = {}
  for index, element in ipairs(list) do
    assert(not seen[element] and ranks[list[math.max(index - 1, 1)]] <= ranks[element])
    seen[element] = true
  end
  assert(#seen == LENGTH)
end

-- McIlroy's adversary leaves ranks undecided for as long as it can, and gives the lowest one that is
-- left to whatever seems to be the pivot.
local UNDECIDED = LENGTH + 1
local ranks, decided, candidate = {}, 0, nil
for index = 1, LENGTH do ranks[index] = UNDECIDED end
sort_by(ranks, 4 * N_LOG_N, function(a, b)
  if ranks[a] == UNDECIDED and ranks[b] == UNDECIDED then
    decided = decided + 1
    ranks[a == candidate and a or b] = decided
  end
  if ranks[a] == UNDECIDED then candidate = a elseif ranks[b] == UNDECIDED then candidate = b end
end)

-- The ranks that it chose are a hard input by themselves.
sort_by(ranks, 4 * N_LOG_N)

-- A list that rises and then falls is the everyday input that a median of three splits worst.
for index = 1, LENGTH do ranks[index] = math.min(index, LENGTH - index) end
sort_by(ranks, 1.5 * N_LOG_N)
