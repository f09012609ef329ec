// Beam search, from the records of zhuyi.search.requests to plain tuples. A search serves one thread at a time.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "../search/queue.h"
#include "arrays.h"

namespace zhuyi {
namespace {

using namespace nanobind::literals;

template <class T>
T field(nb::handle record, const char* name) {
  return nb::cast<T>(record.attr(name));
}

Constraints constraints_of(nb::handle given, nb::handle spellings) {
  Constraints constraints{{},
                          field<int>(given, "min_length"),
                          field<std::optional<int>>(given, "max_repeats"),
                          nb::cast<Spellings>(spellings())};
  for (nb::handle phrase : given.attr("phrases"))
    constraints.phrases.push_back({field<std::string>(phrase, "text"), field<int>(phrase, "least"),
                                   field<std::optional<int>>(phrase, "most"),
                                   field<std::vector<int>>(phrase, "after")});
  return constraints;
}

// Converts (key, request) pairs. `spellings` is called only if a request has constraints.
std::vector<Request> requests_of(nb::iterable numbered, nb::callable spellings) {
  std::vector<Request> requests;
  for (nb::handle item : numbered) {
    const nb::object given = item[1], constraints = given.attr("constraints");
    Request& request = requests.emplace_back();
    request.key = nb::cast<int64_t>(item[0]);
    request.source = field<Tokens>(given, "source");
    request.max_length = field<int>(given, "max_length");
    request.opening = field<Tokens>(given, "opening");
    if (!constraints.is_none()) request.constraints = constraints_of(constraints, spellings);
    for (nb::handle text : given.attr("biases"))
      request.biases.push_back({field<Tokens>(text, "tokens"), field<float>(text, "weight")});
  }
  return requests;
}

nb::list as_tuples(const std::vector<Found>& done) {
  nb::list all;
  for (const Found& found : done) {
    nb::list best;
    for (const Hypothesis& h : found.best) best.append(nb::make_tuple(h.score, h.tokens, h.log_probs));
    all.append(nb::make_tuple(found.key, best));
  }
  return all;
}

}  // namespace

void bind_search(nb::module_& m) {
  nb::class_<Spellings>(m, "Spellings").def("__init__", [](Spellings* self, const std::vector<nb::bytes>& pieces) {
    auto texts = std::make_shared<std::vector<std::string>>();
    for (const nb::bytes& piece : pieces) texts->emplace_back(piece.c_str(), piece.size());
    new (self) Spellings{texts};
  });

  nb::class_<BeamSearch>(m, "BeamSearch")
      .def(
          "__init__",
          [](BeamSearch* self, Engine& engine, std::shared_ptr<Screen> screen, nb::handle special, nb::handle options) {
            new (self) BeamSearch(
                engine, std::move(screen),
                {field<int32_t>(special, "start"), field<int32_t>(special, "end"), field<Tokens>(special, "blanks")},
                {field<int>(options, "beam"), field<int>(options, "n_best"), field<double>(options, "length_penalty"),
                 field<double>(options, "margin"), field<double>(options, "same_token_margin")});
          },
          "engine"_a, "screen"_a.none(), "special"_a, "options"_a, nb::keep_alive<1, 2>())
      .def_prop_ro("sentences", &BeamSearch::sentences)
      .def_prop_ro("rows_stepped", &BeamSearch::rows_stepped)
      .def("admit",
           [](BeamSearch& self, nb::iterable numbered, nb::callable spellings) {
             std::vector<Request> requests = requests_of(numbered, spellings);
             nb::gil_scoped_release unlocked;
             self.admit(std::move(requests));
           })
      .def("step", [](BeamSearch& self) {
        std::vector<Found> done;
        {
          nb::gil_scoped_release unlocked;
          done = self.step();
        }
        return as_tuples(done);
      });

  nb::class_<Queue>(m, "Queue")
      .def(nb::init<int, int>(), "size"_a, "tokens_a_place"_a)
      .def("put", [](Queue& self, nb::iterable numbered,
                     nb::callable spellings) { self.put(requests_of(numbered, spellings)); })
      .def("take", [](Queue& self) { return as_tuples(self.take()); })
      .def("serve", &Queue::serve, "search"_a, "seconds"_a, "until_any_is_done"_a,
           nb::call_guard<nb::gil_scoped_release>())
      .def("close", &Queue::close);
}

}  // namespace zhuyi
