// OpenCV's DetectionOutput layer alone, with no network around it.
#include <chrono>
#include <cstring>
#include <opencv2/dnn.hpp>
#include <opencv2/dnn/all_layers.hpp>

enum { ANCHORS = 1917, CLASSES = 91, ROW = 7 };

extern "C" const char *opencv_version() {
    return CV_VERSION;
}

// `priors` is the corners of all, then their variances. Writes top_k rows of (image, class, score,
// xmin, ymin, xmax, ymax), and returns the nanoseconds that the layer took.
extern "C" long opencv_decode(float *offsets, float *scores, float *priors, float threshold,
                              float iou, int top_k, float *out) {
    cv::setNumThreads(1);
    cv::dnn::LayerParams settings;
    settings.set("num_classes", int(CLASSES));
    settings.set("share_location", true);
    settings.set("background_label_id", 0);
    settings.set("code_type", "CENTER_SIZE");
    settings.set("loc_pred_transposed", true);
    settings.set("clip", true);
    settings.set("confidence_threshold", threshold);
    settings.set("nms_threshold", iou);
    // A cap on each class before NMS. It loses a few boxes, but is many times faster on crowded
    // frames.
    settings.set("top_k", top_k);
    settings.set("keep_top_k", top_k);
    auto layer = cv::dnn::DetectionOutputLayer::create(settings);
    std::vector<cv::Mat> inputs = {cv::Mat(1, ANCHORS * 4, CV_32F, offsets),
                                   cv::Mat(1, ANCHORS * CLASSES, CV_32F, scores),
                                   cv::Mat(std::vector<int>{1, 2, ANCHORS * 4}, CV_32F, priors)};
    std::vector<cv::Mat> outputs = {cv::Mat(std::vector<int>{1, 1, top_k, ROW}, CV_32F,
                                            cv::Scalar(0))},
                         internals;
    auto begin = std::chrono::steady_clock::now();
    layer->forward(inputs, outputs, internals);
    auto end = std::chrono::steady_clock::now();
    std::memcpy(out, outputs[0].data, sizeof(float) * ROW * std::min(top_k, outputs[0].size[2]));
    return std::chrono::duration_cast<std::chrono::nanoseconds>(end - begin).count();
}
