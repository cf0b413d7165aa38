import { Placeholder } from '../shared/controls';
import { mount } from '../shared/mount';

mount(<Placeholder icon="type-hierarchy-sub" title="No run to show" />);
