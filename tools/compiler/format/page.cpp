#include "tools/compiler/format/page.hpp"

#include <algorithm>
#include <climits>

namespace stan_math_like::detail::compiler {
namespace {

constexpr int block_step = 2, continuation_step = 4;
constexpr std::string_view before_note = "  ";

int width_of(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
}

/// For each gap and each group that may hang, the width of what must then fit on the line.
std::vector<int> reaches_of(const std::vector<page_mark>& marks) {
  struct waiting {
    std::size_t mark;
    int start, depth;
  };
  constexpr int closed = INT_MAX;
  std::vector<int> reaches(marks.size());
  std::vector<waiting> open;
  int position = 0, depth = 0;
  const auto settle = [&](int least_depth) {
    for (; !open.empty() && open.back().depth >= least_depth; open.pop_back()) {
      reaches[open.back().mark] = position - open.back().start;
    }
  };
  for (std::size_t i = 0; i < marks.size(); ++i) {
    switch (marks[i].kind) {
      case mark_kind::text: position += width_of(marks[i].text); break;
      case mark_kind::space: ++position; break;
      case mark_kind::gap:
        settle(depth);
        open.push_back({i, position++, depth});
        break;
      case mark_kind::list:
      case mark_kind::value:
        settle(closed);
        // Between the depths of the gaps outside and inside, so that only an outer gap settles it.
        open.push_back({i, position, depth + 1});
        depth += 2;
        break;
      case mark_kind::statement:
      case mark_kind::chain: depth += 2; break;
      case mark_kind::close:
        depth -= 2;
        // What follows a group is stuck to it only as far as the next place to break.
        for (auto each = open.rbegin(); each != open.rend() && each->depth > depth; ++each) each->depth = closed;
        break;
      default: settle(0);
    }
  }
  settle(0);
  return reaches;
}

class line_filler {
 public:
  explicit line_filler(int line_length) : limit_(line_length) {}

  void take(const page_mark& mark, int reach) {
    switch (mark.kind) {
      case mark_kind::text: return write(mark);
      case mark_kind::note: return write_note(*mark.note);
      case mark_kind::space: space_due_ = true; return;
      case mark_kind::gap: return take_gap(reach);
      case mark_kind::new_line: break_due_ = true; return;
      case mark_kind::indent:
        block_margin_ += block_step;
        block_is_empty_ = true;
        return;
      case mark_kind::outdent:
        block_margin_ -= block_step;
        block_is_empty_ = false;
        return;
      case mark_kind::close: return groups_.pop_back();
      default: return open(mark.kind, reach);
    }
  }

  /// The comments at the ends of neighbouring lines are aligned, as far as that leaves them within the limit.
  std::string finish() const {
    std::string text;
    for (std::size_t first = 0; first < lines_.size();) {
      std::size_t end = first + 1;
      int column = lines_[first].width, longest = width_of(lines_[first].note);
      for (; end < lines_.size() && lines_[first].aligns() && lines_[end].aligns(); ++end) {
        const int wider = std::max(column, lines_[end].width), longer = std::max(longest, width_of(lines_[end].note));
        if (wider + width_of(before_note) + longer > limit_) break;
        column = wider;
        longest = longer;
      }
      for (; first < end; ++first) {
        const line& each = lines_[first];
        text += each.code;
        if (!each.note.empty()) text.append(column - each.width, ' ').append(before_note).append(each.note);
        text += '\n';
      }
    }
    return text;
  }

 private:
  struct group {
    mark_kind kind;
    int margin;
    /// Whether its first text is written. Until then it has the margin of what is around it.
    bool placed;
    /// The line on which its latest operand or element began.
    std::size_t line;
  };

  struct line {
    std::string code = {};
    int width = 0;
    std::string note = {};
    bool is_note = false;

    bool aligns() const { return !note.empty() && note.find('\n') == std::string::npos; }
  };

  int margin() const { return groups_.empty() ? block_margin_ : groups_.back().margin; }
  /// Where the next text would start.
  int column() const { return break_due_ ? margin() : lines_.back().width + space_due_; }
  std::size_t next_line() const { return lines_.size() + break_due_; }

  void open(mark_kind kind, int reach) {
    if (kind == mark_kind::statement || kind == mark_kind::chain || lines_.empty()) {
      return groups_.push_back({kind, margin(), false, 0});
    }
    const int hanging = std::max(line_margin_, block_margin_) + continuation_step;
    const bool helps = column() > limit_ / 2 || (kind == mark_kind::value && hanging + reach <= limit_);
    break_due_ |= column() + reach > limit_ && hanging + continuation_step <= column() && helps;
    groups_.push_back({kind, break_due_ ? hanging : column(), true, next_line()});
  }

  void take_gap(int reach) {
    space_due_ = true;
    if (break_due_ && groups_.empty()) return;
    const bool follows_a_break = !groups_.empty() && groups_.back().line < lines_.size();
    break_due_ |= follows_a_break || (column() + reach - 1 > limit_ && margin() < column());
    if (!groups_.empty()) groups_.back().line = next_line();
  }

  void start_line(bool after_blank) {
    const bool between_statements = groups_.empty() || !groups_[0].placed;
    if (after_blank && between_statements && !block_is_empty_) lines_.emplace_back();
    lines_.push_back({std::string(margin(), ' '), margin()});
    break_due_ = space_due_ = block_is_empty_ = false;
  }

  void write(const page_mark& mark) {
    if (break_due_) {
      start_line(mark.after_blank);
      line_margin_ = margin();
    }
    const int start = column();
    for (auto each = groups_.rbegin(); each != groups_.rend() && !each->placed; ++each) {
      *each = {each->kind, start + (each->kind == mark_kind::statement ? continuation_step : 0), true, lines_.size()};
    }
    line& last = lines_.back();
    last.code.append(start - last.width, ' ').append(mark.text);
    last.width = start + width_of(mark.text);
    space_due_ = false;
  }

  void write_note(const comment& note) {
    if (!note.starts_line && !lines_.empty() && lines_.back().note.empty() && !lines_.back().is_note) {
      lines_.back().note = note.text;
    } else {
      start_line(note.after_blank);
      line& last = lines_.back();
      last.is_note = !note.includes;
      last.width += width_of(note.text);
      for (std::size_t i = 0; i < note.text.size(); ++i) {
        last.code += note.text[i];
        if (note.movable && note.text[i] == '\n' && note.text[i + 1] != '\n') last.code.append(margin(), ' ');
      }
    }
    break_due_ = true;
  }

  int limit_;
  std::vector<line> lines_;
  std::vector<group> groups_;
  int block_margin_ = 0;
  /// Of the latest line of code.
  int line_margin_ = 0;
  bool block_is_empty_ = true;
  bool break_due_ = true, space_due_ = false;
};

}  // namespace

std::string fill_lines(const std::vector<page_mark>& marks, int line_length) {
  const std::vector<int> reaches = reaches_of(marks);
  line_filler filler(line_length);
  for (std::size_t i = 0; i < marks.size(); ++i) filler.take(marks[i], reaches[i]);
  return filler.finish();
}

}  // namespace stan_math_like::detail::compiler
