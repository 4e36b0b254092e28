import java.awt.*;
import java.awt.event.*;
import java.util.Random;
import javax.swing.*;

public class Coins extends JPanel {
    final double[] xs = new Random().doubles(12, 0, 640).toArray(), ys = new Random().doubles(12, 0, 480).toArray();
    double paddle = 320;
    int direction;
    long last = System.nanoTime();

    Coins() {
        setPreferredSize(new Dimension(640, 480));
        setFocusable(true);
        addKeyListener(new KeyAdapter() {
            public void keyPressed(KeyEvent event) {
                direction = event.getKeyCode() == KeyEvent.VK_RIGHT ? 1 : event.getKeyCode() == KeyEvent.VK_LEFT ? -1 : 0;
            }

            public void keyReleased(KeyEvent event) { direction = 0; }
        });
        new Timer(16, event -> step()).start();
    }

    void step() {
        long now = System.nanoTime();
        double step = 200e-9 * (now - last);
        last = now;
        paddle += step * direction;
        for (int i = 0; i < ys.length; i++) ys[i] = (ys[i] + step) % 480;
        repaint();
    }

    protected void paintComponent(Graphics graphics) {
        super.paintComponent(graphics);
        graphics.setColor(Color.GREEN);
        graphics.fillRect((int) paddle - 50, 410, 100, 20);
        graphics.setColor(Color.ORANGE);
        for (int i = 0; i < ys.length; i++) graphics.fillOval((int) xs[i], (int) ys[i], 16, 16);
    }

    public static void main(String[] arguments) {
        SwingUtilities.invokeLater(() -> {
            JFrame frame = new JFrame("Coins");
            frame.setDefaultCloseOperation(JFrame.EXIT_ON_CLOSE);
            frame.add(new Coins());
            frame.pack();
            frame.setVisible(true);
        });
    }
}
