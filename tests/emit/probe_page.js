// Uses the demo page as a visitor would, and gives what it showed.

const element = id => document.getElementById(id);
const rows = id => [...element(id).rows].map(row => [...row.cells].map(cell => cell.textContent));

async function until(isDone) {
  while (!isDone()) {
    if (element('status').className) throw new Error(element('status').textContent);
    await new Promise(resolve => setTimeout(resolve, 20));
  }
}

function pixels(canvas) {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
  copy.drawImage(canvas, 0, 0);
  return [...copy.getImageData(0, 0, canvas.width, canvas.height).data];
}

export default async () => {
  await until(() => !element('controls').disabled);
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([await (await fetch('/picture.png')).blob()], 'picture.png'));
  document.dispatchEvent(new DragEvent('drop', { dataTransfer }));
  await until(() => !element('times').hidden);
  const seen = {
    title: document.title,
    injected: document.images.length,
    pixels: element('result').hidden ? null : pixels(element('result')),
    values: rows('values'),
    passes: rows('passes'),
    timer: element('timer').textContent,
  };
  const dropped = `${pixels(element('original'))}`;
  element('camera').click();
  await until(() => `${pixels(element('original'))}` !== dropped);
  return { ...seen, camera: element('camera').textContent };
};
