#pragma once

#include "model/trace/watch_history.h"

#include <QWidget>

#include <functional>
#include <memory>

class QComboBox;
class QLabel;
class QPushButton;

namespace ks {

class DataTable;
class ElidedLabel;
class XyView;

/// A watched run's steps over time, and what stood out among them.
class WatchView : public QWidget {
public:
    WatchView();

    /// `verdict` is describeWatch() of it.
    void display(std::shared_ptr<const WatchHistory> history, const QString& verdict);
    void setCapturing(bool isCapturing);

    std::function<void(const WatchEvent&)> onEventChosen;
    std::function<void()> onCaptureRequested, onInterruptRequested;

private:
    void draw(bool keepsView);
    void choose(std::size_t event);

    std::shared_ptr<const WatchHistory> m_history;
    QLabel *m_verdict, *m_nothing;
    ElidedLabel* m_command;
    QComboBox* m_measure;
    QPushButton *m_capture, *m_interrupt;
    XyView* m_chart;
    DataTable* m_events;
};

} // namespace ks
