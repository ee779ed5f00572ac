// A YOLOv8 decoder in C++ as a provider. It reads the stock export, [1, 4 + classes, anchors], or
// the heads before it.
//   c++ -std=c++17 -O2 -shared -fPIC yolov8.cc $(pkg-config --cflags boxgate) -o yolov8.so
#include <algorithm>
#include <boxgate/provider.h>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <vector>

namespace {

struct Candidate {
    float score;
    int32_t class_id;
    size_t anchor;
    float x1, y1, x2, y2; // in pixels of the model's input

    float area() const {
        return (x2 - x1) * (y2 - y1);
    }
};

float overlap(const Candidate &a, const Candidate &b) {
    const float shared = std::max(std::min(a.x2, b.x2) - std::max(a.x1, b.x1), 0.0f) *
                         std::max(std::min(a.y2, b.y2) - std::max(a.y1, b.y1), 0.0f);
    return shared / (a.area() + b.area() - shared);
}

// One kind of value in a level: its boxes, or its classes.
class Values {
  public:
    Values(const bg_level &level, const bg_heads &heads, const bg_view &view)
        : tensor_(*bg_level_tensor(&level, view.head)), data_(bg_heads_data(&heads, view.head)),
          first_channel_(view.first_channel) {}

    float at(size_t cell, size_t n) const {
        const size_t channel = first_channel_ + n;
        const size_t index = tensor_.storage == BG_CHW
                                 ? channel * tensor_.height * tensor_.width + cell
                                 : cell * tensor_.channels + channel;
        if (tensor_.dtype == BG_FP32)
            return static_cast<const float *>(data_)[index];
        return float(static_cast<const int8_t *>(data_)[index] - tensor_.zero_point) *
               tensor_.scale;
    }

  private:
    const bg_tensor &tensor_;
    const void *data_;
    size_t first_channel_;
};

void require(bool holds, const char *need) {
    if (!holds)
        throw std::invalid_argument(need);
}

class Decoder {
  public:
    explicit Decoder(const bg_config &config) : config_(config) {
        require(config.recipe && std::string_view(config.recipe) == "yolov8" &&
                    config.box_order == BG_XYWH && config.background == BG_NO_BACKGROUND &&
                    config.activation != BG_SOFTMAX,
                "it needs a YOLOv8 detector");
        require(config.selection == BG_BEST_CLASS && config.nms == BG_NMS_PER_CLASS &&
                    config.clip == BG_CLIP_AFTER_NMS && !config.pre_nms_top_k && !config.classes,
                "it needs the default rules");

        size_t anchors = 0;
        for (uint32_t l = 0; l < config.level_count; l++) {
            const bg_level &level = config.levels[l];
            require_readable(*bg_level_tensor(&level, level.boxes.head));
            require_readable(level.conf);
            anchors += size_t(level.conf.height) * level.conf.width;
        }
        candidates_.reserve(anchors); // so that decoding allocates nothing
    }

    void decode(const bg_frame &frame, bg_detections &out) {
        candidates_.clear();
        size_t anchor = 0;
        for (uint32_t l = 0; l < config_.level_count; l++)
            collect(config_.levels[l], frame.heads[l], anchor);
        std::sort(candidates_.begin(), candidates_.end(), [](const auto &a, const auto &b) {
            return std::tie(b.score, a.class_id, a.anchor) <
                   std::tie(a.score, b.class_id, b.anchor);
        });

        out.count = suppress();
        for (uint32_t i = 0; i < out.count; i++) {
            out.boxes[i] = in_source(candidates_[i], frame);
            out.scores[i] = candidates_[i].score;
            out.classes[i] = candidates_[i].class_id;
        }
    }

  private:
    static void require_readable(const bg_tensor &t) {
        const bool is_dense = t.storage == BG_HWC && (t.stride == 0 || t.stride == t.channels);
        require((t.dtype == BG_INT8 || t.dtype == BG_FP32) && (is_dense || t.storage == BG_CHW),
                "it needs int8 or fp32 tensors, in chw or unpadded hwc");
    }

    void collect(const bg_level &level, const bg_heads &heads, size_t &anchor) {
        const Values boxes(level, heads, level.boxes), classes(level, heads, level.classes);
        const size_t cells = size_t(level.conf.height) * level.conf.width;
        for (size_t cell = 0; cell < cells; cell++, anchor++) {
            Candidate next{-INFINITY, 0, anchor, 0, 0, 0, 0};
            for (uint32_t c = 0; c < level.classes.values; c++)
                if (const float value = classes.at(cell, c); value > next.score) {
                    next.score = value;
                    next.class_id = int32_t(c);
                }
            if (config_.activation == BG_SIGMOID)
                next.score = 1 / (1 + std::exp(-next.score));
            if (next.score < config_.score_threshold)
                continue;

            if (config_.coding == BG_CODING_DECODED)
                place_by_centre(boxes, cell, next);
            else
                place_by_distances(boxes, cell, float(level.stride), next);
            if (next.x2 > next.x1 && next.y2 > next.y1)
                candidates_.push_back(next);
        }
    }

    // The export has a centre and a size: in pixels from ONNX, and in fractions from TFLite.
    void place_by_centre(const Values &boxes, size_t cell, Candidate &c) const {
        const bool in_fractions = config_.box_units == BG_FRACTIONS;
        const float across = in_fractions ? float(config_.input_width) : 1;
        const float down = in_fractions ? float(config_.input_height) : 1;
        c.x1 = (boxes.at(cell, 0) - boxes.at(cell, 2) / 2) * across;
        c.y1 = (boxes.at(cell, 1) - boxes.at(cell, 3) / 2) * down;
        c.x2 = (boxes.at(cell, 0) + boxes.at(cell, 2) / 2) * across;
        c.y2 = (boxes.at(cell, 1) + boxes.at(cell, 3) / 2) * down;
    }

    // A head has, for each side, a distribution of its distance from the cell's centre.
    void place_by_distances(const Values &boxes, size_t cell, float stride, Candidate &c) const {
        const float *prior = config_.priors + 4 * c.anchor;
        const float y = prior[0] * float(config_.input_height);
        const float x = prior[1] * float(config_.input_width);
        c.x1 = x - distance(boxes, cell, 0) * stride;
        c.y1 = y - distance(boxes, cell, 1) * stride;
        c.x2 = x + distance(boxes, cell, 2) * stride;
        c.y2 = y + distance(boxes, cell, 3) * stride;
    }

    float distance(const Values &boxes, size_t cell, size_t side) const {
        const size_t bins = config_.bins;
        if (bins == 1)
            return boxes.at(cell, side);

        float sum = 0, weighted = 0;
        for (size_t bin = 0; bin < bins; bin++) {
            const float weight = std::exp(boxes.at(cell, side * bins + bin));
            sum += weight;
            weighted += weight * float(bin);
        }
        return weighted / sum;
    }

    // Moves the kept candidates to the front, and counts them.
    uint32_t suppress() {
        uint32_t kept = 0;
        for (size_t i = 0; i < candidates_.size() && kept < config_.top_k; i++) {
            const Candidate next = candidates_[i];
            if (std::none_of(candidates_.begin(), candidates_.begin() + kept, [&](const auto &c) {
                    return c.class_id == next.class_id && overlap(c, next) > config_.iou_threshold;
                }))
                candidates_[kept++] = next;
        }
        return kept;
    }

    static bg_box in_source(const Candidate &c, const bg_frame &frame) {
        const auto pixel = [](float input, float pad, float factor, uint32_t side) {
            return int32_t(std::lround(std::clamp((input - pad) / factor, 0.0f, float(side))));
        };
        const bg_transform &t = frame.transform;
        const int32_t x = pixel(c.x1, t.pad_x, t.factor_x, frame.image_width);
        const int32_t y = pixel(c.y1, t.pad_y, t.factor_y, frame.image_height);
        return {x, y, pixel(c.x2, t.pad_x, t.factor_x, frame.image_width) - x,
                pixel(c.y2, t.pad_y, t.factor_y, frame.image_height) - y};
    }

    const bg_config &config_;
    std::vector<Candidate> candidates_;
};

// boxgate is written in C, so no exception may leave these functions.
template <typename Work> bg_status guarded(bg_error *error, Work work) {
    try {
        work();
        return BG_OK;
    } catch (const std::exception &refusal) {
        std::snprintf(error->message, sizeof error->message, "%s", refusal.what());
        return BG_ERROR_UNSUPPORTED;
    }
}

bg_status create(const bg_config *config, void **state, bg_error *error) {
    return guarded(error, [&] { *state = new Decoder(*config); });
}

bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    return guarded(error, [&] { static_cast<Decoder *>(state)->decode(*frame, *out); });
}

void destroy(void *state) {
    delete static_cast<Decoder *>(state);
}

} // namespace

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "yolov8", create, decode, destroy};
