/* Coins, for 64-bit Windows. */
#include <stdlib.h>
#include <time.h>
#include <windows.h>

static POINT coins[12];
static int paddle = 320000, direction; /* places are in thousandths of a pixel */
static DWORD last;

static void draw(HWND window) {
    int step = 200 * (GetTickCount() - last);
    last = GetTickCount();
    paddle += step * direction;
    HDC screen = GetDC(window);
    PatBlt(screen, 0, 0, 640, 480, BLACKNESS);
    Rectangle(screen, paddle / 1000 - 50, 410, paddle / 1000 + 50, 430);
    for (POINT *coin = coins; coin < coins + 12; coin++) {
        coin->y = (coin->y + step) % 480000;
        Ellipse(screen, coin->x, coin->y / 1000, coin->x + 16, coin->y / 1000 + 16);
    }
    ReleaseDC(window, screen);
}

static LRESULT CALLBACK handle(HWND window, UINT message, WPARAM word, LPARAM details) {
    if (message == WM_TIMER) draw(window);
    if (message == WM_KEYDOWN) direction = (word == VK_RIGHT) - (word == VK_LEFT);
    if (message == WM_KEYUP) direction = 0;
    return DefWindowProc(window, message, word, details);
}

int main(void) {
    srand(time(NULL));
    for (int i = 0; i < 12; i++) coins[i] = (POINT){rand() % 640, rand() % 480 * 1000};
    RegisterClass(&(WNDCLASS){.lpfnWndProc = handle, .lpszClassName = "Coins"});
    HWND window = CreateWindow("Coins", "Coins", WS_OVERLAPPEDWINDOW | WS_VISIBLE, 0, 0, 640, 480, 0, 0, 0, 0);
    last = GetTickCount();
    SetTimer(window, 1, 16, NULL);
    for (MSG message; GetMessage(&message, NULL, 0, 0) > 0;) DispatchMessage(&message);
}
