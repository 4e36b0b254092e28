"""Coins, in Qt Widgets."""

from PySide6.QtCore import QElapsedTimer, QPointF, QRandomGenerator, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QWidget


class Coins(QWidget):
    def __init__(self):
        super().__init__()
        chance = QRandomGenerator.global_()
        self.coins = [QPointF(chance.bounded(640), chance.bounded(480)) for _ in range(12)]
        self.paddle, self.direction, self.clock = 320.0, 0, QElapsedTimer()
        self.clock.start()
        QTimer(self, interval=16, timeout=self.step).start()

    def step(self):
        step = 0.2 * self.clock.restart()
        self.paddle += step * self.direction
        for coin in self.coins:
            coin.setY((coin.y() + step) % 480)
        self.update()

    def keyPressEvent(self, event):
        self.direction = (event.key() == Qt.Key_Right) - (event.key() == Qt.Key_Left)

    def keyReleaseEvent(self, event):
        self.direction = 0

    def paintEvent(self, event):
        painter = QPainter(self)
        painter.fillRect(QRectF(self.paddle - 50, 410, 100, 20), Qt.green)
        painter.setBrush(Qt.yellow)
        for coin in self.coins:
            painter.drawEllipse(coin, 8, 8)


application, window = QApplication(), Coins()
window.resize(640, 480)
window.show()
application.exec()
