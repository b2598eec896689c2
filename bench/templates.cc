// Work for g++: the standard library's templates, instantiated for many types.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

template <int N> struct Item {
	std::string name;
	std::variant<int, double, std::string> value;
	bool operator<(const Item &other) const { return name < other.name; }
};

template <int N> std::size_t exercise(const std::string &text)
{
	std::vector<Item<N>> items(N + text.size());
	std::map<std::string, std::shared_ptr<Item<N>>> ordered;
	std::unordered_map<int, std::function<int(Item<N> &)>> actions;

	std::stable_sort(items.begin(), items.end());
	for (auto &item : items) {
		ordered[item.name] = std::make_shared<Item<N>>(item);
		actions[N] = [](Item<N> &each) { return int(each.value.index()); };
	}
	if constexpr (N > 0)
		return ordered.size() + actions.size() + exercise<N - 1>(text);
	else
		return ordered.size();
}

std::size_t run(const std::string &text)
{
	return exercise<2>(text);
}
