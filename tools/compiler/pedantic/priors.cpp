// Counts each parameter's priors, as Stan's User's Guide defines them: the terms that depend on it, and from which no
// chain of terms and parameters leads to data except through it.
//
// All data is one vertex of a graph whose other vertices are terms and parameters. A term is then a prior if taking
// the parameter away cuts it off from that vertex, which one depth-first search tells for all parameters.
#include <algorithm>

#include "tools/compiler/pedantic/findings.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr int data_vertex = 0;
constexpr std::size_t most_flow_steps = 10'000'000;

struct vertex {
  std::vector<int> neighbours = {};
  /// When the search came to it; the earliest vertex that its subtree touches; and the last vertex of that subtree.
  int order = -1, lowest = 0, last = 0;
  std::vector<int> children = {};
};

void search_from_data(std::vector<vertex>& graph) {
  int count = 0;
  graph[data_vertex].order = count++;
  std::vector<std::pair<int, std::size_t>> path{{data_vertex, 0}};
  while (!path.empty()) {
    vertex& here = graph[path.back().first];
    if (path.back().second == here.neighbours.size()) {
      here.last = count - 1;
      for (const int child : here.children) here.lowest = std::min(here.lowest, graph[child].lowest);
      path.pop_back();
      continue;
    }
    const int next = here.neighbours[path.back().second++];
    if (graph[next].order >= 0) {
      here.lowest = std::min(here.lowest, graph[next].order);
      continue;
    }
    graph[next].order = graph[next].lowest = count++;
    here.children.push_back(next);
    path.emplace_back(next, 0);
  }
}

std::ptrdiff_t priors_of(const vertex& parameter, const std::vector<vertex>& graph) {
  return std::ranges::count_if(parameter.neighbours, [&](int term) {
    if (parameter.order < 0) return true;
    if (graph[term].order < parameter.order) return false;
    const auto child =
        std::ranges::lower_bound(parameter.children, graph[term].order, {}, [&](int each) { return graph[each].last; });
    return graph[*child].lowest >= parameter.order;
  });
}

}  // namespace

void find_odd_priors(const program& checked, const value_flow& flow, std::vector<finding>& into) {
  const auto factors = flow.factors(most_flow_steps);
  if (!factors) return into.push_back({{}, "this program is too intricate to check for unused parameters and priors"});
  std::vector<vertex> graph(1);
  std::map<const variable*, int> vertices;
  for (const statement& s : checked[block_kind::parameters]) {
    vertices[s.var] = static_cast<int>(graph.size());
    graph.emplace_back();
  }
  for (const std::vector<const variable*>& factor : *factors) {
    const int term = static_cast<int>(graph.size());
    graph.emplace_back();
    for (const variable* v : factor) {
      // A single integer is most likely a size.
      if (v->of.is_int()) continue;
      const int other = v->block == block_kind::parameters ? vertices[v] : data_vertex;
      graph[term].neighbours.push_back(other);
      graph[other].neighbours.push_back(term);
    }
  }
  search_from_data(graph);

  const std::set<const variable*> used = flow.used();
  for (const statement& s : checked[block_kind::parameters]) {
    const std::string name = concat("the parameter '", s.name, '\'');
    const std::ptrdiff_t count = priors_of(graph[vertices[s.var]], graph);
    if (!used.contains(s.var)) {
      into.push_back({s.at, name + " has no effect on the density"});
    } else if (count == 0) {
      into.push_back({s.at, name + " has no prior, unless it is one that is tied to data"});
    } else if (count > 1) {
      into.push_back({s.at, concat(name, " is in ", count, " terms that may each be its prior")});
    }
  }
}

}  // namespace stan_math_like::detail::compiler
